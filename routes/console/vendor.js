// Copies the pinned libraries into app/vendor, so that building and running reeve needs no Node.
// With --check it changes nothing, and fails if a copy is out of date.
import { readdirSync, readFileSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";

const libraries = [
  { name: "preact", module: "preact", file: "preact/dist/preact.mjs", licence: "preact/LICENSE" },
  { name: "hooks", module: "preact/hooks", file: "preact/hooks/dist/hooks.mjs", licence: "preact/LICENSE" },
  { name: "htm", module: "htm", file: "htm/dist/htm.mjs", licence: "htm/LICENSE", hasDefault: true },
  {
    name: "dagre",
    module: "@dagrejs/dagre",
    file: "@dagrejs/dagre/dist/dagre.esm.js",
    licence: "@dagrejs/dagre/LICENSE",
  },
  { name: "marked", module: "marked", file: "marked/lib/marked.esm.js", licence: "marked/LICENSE" },
];

const installed = (path) => readFileSync(`node_modules/${path}`, "utf8");

const wanted = new Map(
  libraries.flatMap(({ name, module, file, licence, hasDefault }) => [
    // A browser resolves a bare name only through an inline import map, which the content policy forbids.
    [`${name}.js`, installed(file).replace('from"preact"', 'from"./preact.js"')],
    [`${name}.d.ts`, `export ${hasDefault ? "{ default }" : "*"} from "${module}";\n`],
    [`${name}.LICENSE`, installed(licence)],
  ]),
);

if (process.argv.includes("--check")) {
  const found = new Map(readdirSync("app/vendor").map((name) => [name, readFileSync(`app/vendor/${name}`, "utf8")]));
  const stale = [...new Set([...wanted.keys(), ...found.keys()])].filter(
    (name) => wanted.get(name) !== found.get(name),
  );
  if (stale.length > 0) {
    console.error(`app/vendor is out of date (${stale.join(", ")}): run npm run vendor`);
    process.exitCode = 1;
  }
} else {
  await rm("app/vendor", { recursive: true, force: true });
  await mkdir("app/vendor");
  for (const [name, text] of wanted) await writeFile(`app/vendor/${name}`, text);
}
