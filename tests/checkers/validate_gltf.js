// Runs Khronos's validator on glTF files, and fails on any error or warning.
//   node validate_gltf.js FILE...
import { readFile } from "node:fs/promises";
import path from "node:path";
import validator from "gltf-validator";

// It does not know the extension for splats, and so takes the names of its attributes for mistakes.
const isAboutSplats = (issue) =>
  issue.code === "MESH_PRIMITIVE_INVALID_ATTRIBUTE" && issue.pointer.includes("/KHR_gaussian_splatting:");
const WARNING = 1;

for (const file of process.argv.slice(2)) {
  const report = await validator.validateBytes(await readFile(file), {
    externalResourceFunction: (uri) => readFile(path.join(path.dirname(file), decodeURIComponent(uri))),
  });
  for (const issue of report.issues.messages) {
    if (issue.severity > WARNING || isAboutSplats(issue)) continue;
    console.log(`${file}: ${issue.code} at ${issue.pointer ?? issue.offset}: ${issue.message}`);
    process.exitCode = 1;
  }
}
