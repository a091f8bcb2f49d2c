// The form that starts a recording.
import { el, redraw } from "page/dom.js";
import { alert } from "page/served/frame.js";
import { orderOf } from "page/served/order.js";
import { Picker } from "page/served/picker.js";
import { addressOf, ask, messageOf } from "page/served/server.js";
import { wordsOf } from "page/served/words.js";
import { card } from "page/widgets/card.js";

/** @import { Attributes, Content } from "page/dom.js" */

const TARGETS = { program: "Launch a program", process: "A running process", machine: "The machine" };
const STORED_AS = "form";

/**
 * @param {string} name
 * @param {Attributes} [attributes]
 */
function input(name, attributes = {}) {
  return el("input", { type: "text", name, spellcheck: "false", autocomplete: "off", ...attributes });
}

/**
 * @param {string} label
 * @param {Content} control
 * @param {string} [hint]
 */
function field(label, control, hint) {
  return el("label", "field", el("span", "", label), control, hint && el("small", "quiet", hint));
}

/**
 * What is shown, and sent, only while a box is ticked or a target is chosen.
 * @param {string} when
 * @param {Content[]} content
 */
function only(when, ...content) {
  return el("fieldset", { "data-when": when }, ...content);
}

/**
 * @param {{name: string, title: string, hint: string, isOn?: boolean}} about
 * @param {Content[]} settings
 */
function tick({ name, title, hint, isOn }, ...settings) {
  const box = el("input", { type: "checkbox", name, checked: isOn });
  return el("div", "tick", el("label", "", box, el("b", "", title), el("span", "quiet", hint)), settings.length > 0 && only(name, ...settings));
}

function analysesCard() {
  /** @type {(name: string, label: string, placeholder: string, isNeeded?: boolean) => HTMLElement} */
  const setting = (name, label, placeholder, isNeeded) => input(name, { placeholder, "aria-label": label, required: isNeeded, class: isNeeded ? "long" : "short" });
  const depths = [el("option", { value: "" }, "depth"), ...[1, 2, 3, 4, 5, 6].map((level) => el("option", { value: level }, `level ${level}`))];
  return card(
    { id: "analyses", title: "What to measure", note: "What cannot be measured is listed in the report, with the reason." },
    el(
      "div",
      "ticks-of-form",
      tick({ name: "sampling", title: "Hot functions", hint: "Samples whole stacks, and where threads wait.", isOn: true }, setting("frequency", "Samples a second", "rate in Hz")),
      tick({ name: "polls", title: "DPDK polls and rings", hint: "Load, batches and gaps. Writes into the target.", isOn: true }),
      tick({ name: "counters", title: "Top-down", hint: "Where the CPU's cycles go.", isOn: true }, el("select", { name: "topdown", "aria-label": "Depth of top-down" }, depths)),
      tick({ name: "drill", title: "Drill down", hint: "Finds the bottleneck, then samples its own event." }),
      tick({ name: "calls", title: "Slow calls", hint: "Times every call." }, setting("call", "Functions", "functions", true), setting("threshold", "Slow is over", "over, as 2us")),
      tick({ name: "nics", title: "NICs, NAPI and XDP", hint: "Where packets are dropped." }, setting("nic", "Interfaces", "eth0 eth1", true)),
      tick({ name: "events", title: "More events", hint: "Counts events that you name." }, setting("event", "Events", "page-faults", true)),
      tick({ name: "peak", title: "Peak memory bandwidth", hint: "First loads memory for about 3 s a node." }),
    ),
  );
}

/** @param {HTMLElement} submit */
function runCard(submit) {
  return card(
    { id: "where", title: "How long, and where", note: "A launched program is ended with the recording. Any other runs on." },
    el(
      "div",
      "fields",
      field("Seconds", input("duration", { value: 10, placeholder: "until stopped", inputmode: "decimal", class: "short" })),
      field("Save as", input("name", { placeholder: "whystall-DATE-TIME.why" })),
      field("SSH hosts", input("ssh", { placeholder: "none: this machine" })),
      only("ssh", el("label", "check", el("input", { type: "checkbox", name: "sudo" }), "with sudo")),
      submit,
    ),
  );
}

class RecordForm {
  #preview = el("div", { class: "words", "aria-label": "The words that the program gets" });
  #problem = el("div");
  #submit = el("button", { type: "submit", class: "button primary" }, "Start recording");
  #pid = input("pid", { required: true, class: "short" });
  #picker = new Picker(this.#pid);
  /** Whether it was choosing the machine that unticked them, and not the user. */
  #hadPolls = false;

  /** @param {string | undefined} folder where programs start */
  constructor(folder) {
    const oninput = (/** @type {Event} */ { target }) => (this.#follow(/** @type {HTMLInputElement} */ (target)), this.#draw());
    const onsubmit = (/** @type {Event} */ event) => (event.preventDefault(), this.#start());
    this.element = el("form", { class: "cards", oninput, onsubmit }, this.#targetCard(folder), analysesCard(), runCard(this.#submit), this.#problem);
    for (const [key, value] of JSON.parse(sessionStorage.getItem(STORED_AS) ?? "[]")) this.#put(key, value);
    if (this.#control("target").value === "process") this.#picker.refresh();
    this.#draw();
  }

  /** @param {string | undefined} folder */
  #targetCard(folder) {
    const choices = Object.entries(TARGETS).map(([value, title], index) => el("label", "", el("input", { type: "radio", name: "target", value, checked: !index }), title));
    const command = el("textarea", { name: "command", class: "code", rows: 2, required: true, spellcheck: "false", placeholder: "./program --option value", "aria-label": "Command" });
    return card(
      { id: "target", title: "What to record", tools: el("div", { class: "choice", role: "radiogroup", "aria-label": "Target" }, choices) },
      only("program", command, this.#preview, el("small", "quiet", "Spaces part the words and quotes keep them together. There is no shell, so nothing is expanded. ", folder && only("here", "It starts in ", el("span", "code", folder), "."))),
      only("process", el("div", "fields", field("Process id", this.#pid), only("here", this.#picker.tools)), only("here", this.#picker.element)),
      only("machine", field("CPUs", input("cpus", { placeholder: "such as 2-5,8" }), "Leave it empty for all of them, or with NICs for those that serve their queues. This usually needs root.")),
    );
  }

  /** @param {string} name */
  #control(name) {
    return /** @type {HTMLInputElement} */ (this.element.elements.namedItem(name));
  }

  /**
   * @param {string} name
   * @param {string | boolean} value
   */
  #put(name, value) {
    Object.assign(this.#control(name), typeof value === "boolean" ? { checked: value } : { value });
  }

  /**
   * Follows the defaults of `record`, and what one choice needs of another.
   * @param {HTMLInputElement} control
   */
  #follow({ name, checked, value }) {
    if (name === "target" && value === "process") this.#picker.refresh();
    if (name === "target" && value === "machine") this.#leaveProgramsAlone();
    else if (name === "target" && this.#hadPolls) this.#put("polls", true);
    if (name === "polls") this.#hadPolls = false;
    if (name === "calls") this.#put("sampling", !checked);
    if (name === "calls" && checked) this.#put("polls", true);
    if (name === "polls" && !checked) this.#dropCalls();
  }

  #dropCalls() {
    if (this.#control("calls").checked) this.#put("sampling", true);
    this.#put("calls", false);
  }

  /** Nobody expects a look at a machine to write into the programs on it. */
  #leaveProgramsAlone() {
    this.#hadPolls = this.#control("polls").checked;
    this.#put("polls", false);
    this.#dropCalls();
  }

  #draw() {
    const target = this.#control("target").value;
    const isRemote = Boolean(this.#control("ssh").value.trim());
    /** @type {Record<string, boolean>} */
    const holds = { program: false, process: false, machine: false, [target]: true, ssh: isRemote, here: !isRemote };

    for (const part of this.element.querySelectorAll("fieldset")) {
      const when = part.dataset.when ?? "";
      part.disabled = part.hidden = !(holds[when] ?? this.#control(when).checked);
    }
    this.#control("calls").disabled = target === "machine";
    redraw(this.#problem);
    this.#showWords();
    this.#store();
  }

  #showWords() {
    try {
      redraw(this.#preview, wordsOf(this.#control("command").value).map((word) => el("span", "code", word)));
    } catch (error) {
      redraw(this.#preview, el("small", "loss", messageOf(error)));
    }
  }

  /** For as long as the browser's tab, so that the next recording starts from this one. */
  #store() {
    const controls = /** @type {HTMLInputElement[]} */ ([...this.element.querySelectorAll("[name]:not([type=radio]:not(:checked))")]);
    sessionStorage.setItem(STORED_AS, JSON.stringify(controls.map(({ name, type, checked, value }) => [name, type === "checkbox" ? checked : value])));
  }

  async #start() {
    this.#submit.disabled = true;
    try {
      location.assign(addressOf(await ask("jobs", orderOf(new FormData(this.element)))));
      // Back may bring this very page again.
      addEventListener("pagehide", () => (this.#submit.disabled = false), { once: true });
    } catch (error) {
      redraw(this.#problem, alert(messageOf(error)));
      this.#problem.scrollIntoView({ block: "nearest" });
      this.#submit.disabled = false;
    }
  }
}

/** @param {string | undefined} folder where programs start */
export function recordForm(folder) {
  return new RecordForm(folder).element;
}
