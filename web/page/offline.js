// Starts the page of `--html`, from the data in its own file.
import { start } from "page/app.js";
import { unpack } from "page/data.js";

function load() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return unpack(new Blob([bytes]));
}

start({ load });
