// Holds the file on standard input to speedscope's own schema, and exits 1 if it does not fit.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";

const schema = createRequire(import.meta.url)("speedscope/dist/release/file-format-schema.json");
const ajv = new Ajv();
if (!ajv.validate(schema, JSON.parse(readFileSync(0, "utf8")))) {
  console.error(ajv.errorsText());
  process.exitCode = 1;
}
