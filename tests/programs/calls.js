// Many calls of a function that V8 compiles and cannot inline, since they come from one of several.
const makeInner = (step) => new Function(`return function inner(x) { return (x * 31 + ${step}) | 0; }`)();
const inners = [1, 2, 3, 4, 5, 6].map(makeInner);

function outer(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum = inners[i % inners.length](sum);
  return sum;
}

for (const end = Date.now() + 500; Date.now() < end; ) outer(1e5);
