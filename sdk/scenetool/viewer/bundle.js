// Bundles the page, and the modules that tests run in Node.
//   node bundle.js SCHEMA_FOLDER OUTPUT_FOLDER
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

import esbuild from "esbuild";

const here = path.dirname(fileURLToPath(import.meta.url));
const [schema, output] = process.argv.slice(2).map((folder) => path.resolve(folder));
const common = {
  absWorkingDir: here,
  tsconfigRaw: {}, // tsconfig.json knows only the default build folder.
  alias: { schema: path.join(schema, "msp/fb") },
  nodePaths: [path.join(here, "node_modules")],
  bundle: true,
  format: "esm",
  target: "es2022",
  logLevel: "warning",
};

const { metafile } = await esbuild.build({
  ...common,
  entryPoints: { viewer: "src/main.ts", worker: "src/stream/worker.ts" },
  outdir: path.join(output, "page"),
  minify: true,
  legalComments: "none",
  metafile: true,
});
for (const name of ["index.html", "viewer.css"])
  fs.copyFileSync(path.join(here, name), path.join(output, "page", name));

function licence(title, folder) {
  const file = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  if (!file) throw new Error(`${title} has no licence file`);
  return `======== ${title} ========\n\n${fs.readFileSync(path.join(folder, file), "utf8")}`;
}
const packageOf = (input) => /node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(input)?.[1] ?? [];
const packages = [...new Set(Object.keys(metafile.inputs).flatMap(packageOf))].sort();
const licences = packages.map((name) => licence(name, path.join(here, "node_modules", name)));
fs.writeFileSync(
  path.join(output, "page/licences.txt"),
  [licence("Metrosplat", path.join(here, "../../..")), ...licences].join("\n\n"),
);

await esbuild.build({
  ...common,
  entryPoints: ["src/modules.ts"],
  outfile: path.join(output, "modules.mjs"),
});
