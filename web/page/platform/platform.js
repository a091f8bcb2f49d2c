// The Platform tab: what the hardware around the cores was doing.
import { el } from "page/dom.js";
import { dramCard, frequencyCard, upiCard } from "page/platform/memory.js";
import { ddioCards, pcieCard } from "page/platform/pcie.js";
import { topologyCard } from "page/platform/topology.js";
import { card, cards, emptyNote } from "page/widgets/card.js";
import { term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */

const ABOUT_PLATFORM = /PCIe|DDIO|DRAM|UPI|IOMMU|memory|frequen|peak|uncore/i;
const COMMANDS = "sudo whystall record -p PID\nwhystall report --html run.html pcm-iio.txt pcm-memory.txt lspci.txt";
const HOW =
  "PCIe, DDIO, DRAM and UPI are counted by the processor's uncore, which needs root and which most virtual machines hide. " +
  "Record on bare metal, or give other tools' output. 'whystall check' says what a machine can count.";

/** @param {import("page/view.js").View} view */
function draw(view) {
  /** @type {{what: string, why: string, remedy: string}[]} */
  const missing = view.report.unavailable.filter((/** @type {Json} */ { what }) => ABOUT_PLATFORM.test(what));
  /** @type {Record<string, (HTMLElement | false)[]>} */
  const parts = { "PCIe traffic": [pcieCard(view)], DRAM: [dramCard(view)], DDIO: ddioCards(view) };
  /** @type {(HTMLElement | false)[]} */
  const measured = [...Object.values(parts).flat(), upiCard(view), frequencyCard(view)];
  if (!measured.some(Boolean)) return [emptyNote("The platform was not measured", HOW, { command: COMMANDS, missing }), cards(topologyCard(view))];

  const absent = Object.keys(parts).filter((name) => !parts[name].some(Boolean));
  const reasons = missing.flatMap(({ what, why, remedy }) => [el("dt", "", what), el("dd", "", `${why}. `, el("span", "quiet", remedy))]);
  if (absent.length) reasons.push(el("dt", "", absent.join(", ")), el("dd", "", "Nothing was counted in this selection. ", el("span", "quiet", HOW)));
  return cards(measured, topologyCard(view), reasons.length > 0 && card({ id: "not-measured", title: term("not measured", "Not measured") }, el("dl", "facts", reasons)));
}

/** @type {import("page/tabs.js").Tab} */
export const platform = {
  id: "platform",
  title: "Platform",
  draw,
  hasData: ({ report }) => Boolean(report.pcie ?? report.io_sockets ?? report.memory?.read_bytes_per_s ?? report.memory?.ghz ?? report.cpu?.ghz),
};
