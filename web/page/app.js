// Puts the page together, and draws it again whenever the state changes.
import { el, redraw } from "page/dom.js";
import { header, isDark } from "page/header.js";
import * as state from "page/state.js";
import { TABS } from "page/tabs.js";
import { Timeline } from "page/timeline/timeline.js";
import { View, selection } from "page/view.js";
import { emptyNote } from "page/widgets/card.js";
import { learnTerms } from "page/widgets/term.js";
import { hideTip } from "page/widgets/tooltip.js";

/** @import { Data } from "page/data.js" */
/** @import { Selection } from "page/view.js" */

/**
 * @typedef {object} Source
 * @property {() => Promise<Data>} load the whole run
 * @property {(selection: Selection) => Promise<Data | undefined>} [detail] of exactly this part. Until
 *   it comes, and if it is undefined, the page sums the run's buckets.
 */

class App {
  #header = el("header");
  #main = el("main", { tabindex: -1 });
  #timeline = new Timeline();
  #viewKey = "";
  #place = "";
  /** @type {View | undefined} */
  #view;

  /**
   * @param {Source} source
   * @param {Data} run
   */
  constructor(source, run) {
    this.source = source;
    this.loaded = run;
    document.body.append(this.#header, this.#main, this.#timeline.element);
    state.onChange(() => this.draw());
    addEventListener("resize", () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    this.show(run);
  }

  /**
   * Also for a run that has grown, or another one.
   * @param {Data} run
   */
  show(run) {
    this.loaded = run;
    this.#view = undefined;
    learnTerms(run.root.glossary);
    this.draw();
  }

  /** Of several hosts, the chosen one's. */
  get run() {
    return this.loaded.ofHost(state.get("host")) ?? this.loaded;
  }

  /** A view keeps its sums, so it is replaced only when the selection changes. */
  #currentView() {
    const key = ["from", "to", "threads", "host"].map(state.get).join();
    if (this.#view && key === this.#viewKey) return this.#view;
    const view = new View(this.run);
    this.#viewKey = key;
    this.#view = view;
    if (view.isZoomed || view.tids) {
      this.source.detail?.(selection()).then((detail) => {
        if (!detail || this.#view !== view) return;
        this.#view = new View(this.run, detail);
        this.draw();
      });
    }
    return view;
  }

  draw() {
    const view = this.#currentView();
    const tabs = TABS.filter((each) => each.applies?.(this.run) ?? true);
    const tab = tabs.find((each) => each.id === state.get("tab")) ?? tabs[0];
    const { scrollTop } = this.#main;

    hideTip();
    document.title = `${this.run.report.run.command ?? "Report"} – whystall`;
    document.documentElement.dataset.theme = isDark() ? "dark" : "light";
    redraw(this.#header, header(view, tabs, tab));
    this.#main.dataset.tab = tab.id;
    redraw(this.#main, tab.draw(view));
    this.#timeline.draw(view);
    this.#goTo(tab.id, state.get("at"), scrollTop);
  }

  /**
   * @param {string} tab
   * @param {string | undefined} card the id of one that a link led to
   * @param {number} scrollTop
   */
  #goTo(tab, card, scrollTop) {
    const isNew = this.#place !== `${tab} ${card}`;
    this.#place = `${tab} ${card}`;
    this.#main.scrollTop = isNew ? 0 : scrollTop;
    const target = isNew && card ? document.getElementById(card) : null;
    target?.scrollIntoView();
    target?.classList.add("reached");
    target?.focus({ preventScroll: true });
  }
}

/** @param {Source} source */
export async function start(source) {
  let run;
  try {
    run = await source.load();
  } catch (error) {
    const remedy = "If the file was cut short on its way here, get it again. Browsers from before 2023 cannot open it.";
    document.body.append(emptyNote("The report cannot be read", `${error}. ${remedy}`));
    return undefined;
  }
  return new App(source, run);
}
