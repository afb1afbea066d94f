// Has the TypeScript compiler check its own source, as many times as the argument says.
const library = "/usr/share/nodejs/typescript/lib";
const ts = require(`${library}/typescript.js`);

for (let round = 0; round < Number(process.argv[2]); round++) {
  const options = { allowJs: true, checkJs: true, noEmit: true, types: [] };
  const program = ts.createProgram([`${library}/tsc.js`], options);
  console.log(program.getSemanticDiagnostics().length);
}
