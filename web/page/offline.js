// Starts the page of `--html`, from the data in its own file.
import { start } from "page/app.js";
import { unpack } from "page/data.js";

/** @param {string} base64 */
function decode(base64) {
  if ("fromBase64" in Uint8Array) return /** @type {any} */ (Uint8Array).fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

start({ load: () => unpack(decode(document.getElementById("data")?.textContent ?? "")) });
