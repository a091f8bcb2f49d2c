// The Summary tab: the answer first, then the figures behind it.
import { hostsCard } from "page/hosts.js";
import { dpdkCards } from "page/summary/dpdk.js";
import { hardwareCards } from "page/summary/hardware.js";
import { kernelCards, squeezeCard } from "page/summary/kernel.js";
import { pathCard } from "page/summary/path.js";
import { cacheLinesCard, callsCard, functionsCard, threadsCard, waitsCard } from "page/summary/program.js";
import { notMeasuredCard, runCard } from "page/summary/run.js";
import { findingsCard, phasesCard, verdictCard } from "page/summary/verdict.js";
import { cards } from "page/widgets/card.js";

/** @param {import("page/view.js").View} view */
function draw(view) {
  const figures = [
    squeezeCard(view),
    phasesCard(view),
    callsCard(view),
    functionsCard(view),
    threadsCard(view),
    ...dpdkCards(view),
    ...kernelCards(view),
    ...hardwareCards(view),
    cacheLinesCard(view),
    waitsCard(view),
    notMeasuredCard(view),
    runCard(view),
  ].filter((card) => card !== false);
  return cards(hostsCard(view), verdictCard(view, figures), pathCard(view, figures), findingsCard(view, figures), figures);
}

/** @type {import("page/tabs.js").Tab} */
export const summary = { id: "summary", title: "Summary", draw };
