// Runs in an exported flame graph, and returns what a user would see there.
export default function look() {
  const shown = (element) => element.checkVisibility() && element.getBoundingClientRect().width > 0;
  const frames = [...document.querySelectorAll(".frame")].filter(shown).map((frame) => {
    const { x, y, width } = frame.querySelector("rect").getBoundingClientRect();
    const label = frame.querySelector("text");
    const { fill, fillOpacity } = getComputedStyle(frame.querySelector("rect"));
    const fits = label.getComputedTextLength() <= width;
    return { label: label.textContent, x, y, width, fits, paint: `${fill} ${fillOpacity}` };
  });
  const details = document.querySelector("#details");
  return {
    frames,
    details: shown(details) ? [...details.children].map((line) => line.textContent) : null,
    matched: document.querySelector("#matched").textContent,
    hasControls: shown(document.querySelector("#search")),
    background: getComputedStyle(document.querySelector(".page")).fill,
    tags: [...new Set([...document.querySelectorAll("*")].map((element) => element.localName))],
  };
}
