// The Summary tab: the answer first, then the figures behind it.
import { verdictCard } from "page/summary/verdict.js";
import { cards } from "page/widgets/card.js";

/** @type {import("page/tabs.js").Tab} */
export const summary = {
  id: "summary",
  title: "Summary",
  draw: (view) => cards(verdictCard(view)),
};
