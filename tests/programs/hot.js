// Runs long enough in one function for V8 to compile it.
function hotLoop(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum = (sum * 31 + i) | 0;
  return sum;
}

for (const end = Date.now() + 700; Date.now() < end; ) hotLoop(1e6);
