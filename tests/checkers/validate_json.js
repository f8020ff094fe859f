// Checks JSON files against a JSON Schema, and fails if one does not fit.
//   node validate_json.js SCHEMA FILE...
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

const [schema, ...values] = process.argv.slice(2).map((file) => JSON.parse(readFileSync(file, "utf8")));
// A limit stands beside the reference to a type.
const ajv = new Ajv({ strictTypes: false, inlineRefs: false, code: { optimize: false } });
for (const value of values) {
  if (ajv.validate(schema, value)) continue;
  console.error(ajv.errorsText());
  process.exitCode = 1;
}
