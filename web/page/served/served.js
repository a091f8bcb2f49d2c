// Starts the page of `whystall serve`: one recording if the address names it, or else the folder.
import { openFolder } from "page/served/folder.js";
import { openRecording } from "page/served/recording.js";

const name = /^\?open=([\w%.-]+)/.exec(location.search)?.[1];

if (name) openRecording(`recordings/${name}`);
else openFolder();
