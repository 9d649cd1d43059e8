"use strict";
// Names and values only ever reach the document as text nodes and attribute values.

const data = JSON.parse(document.getElementById("data").textContent);
const list = document.getElementById("rows");
const scroller = document.querySelector(".scroller");
const runs = [...document.querySelectorAll(".run")];
const nodes = new Map([...document.querySelectorAll("[data-node]")].map((node) => [node.dataset.node, node]));
// A long timeline is drawn only this many pixels to either side of what is in view.
const MARGIN = 1500;
// Only the lane that is shared by the tasks of a very wide step holds more, all on top of each other.
const MOST_IN_A_LANE = 400;
let current = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function placed(made, start, span = 0) {
  made.style.setProperty("--start", start);
  made.style.setProperty("--span", span);
  return made;
}

// The timeline

const tracks = [];

function addLane(lanes, side, name, className, items) {
  const label = element("b", "", name);
  label.title = name;
  const track = element("div", "track");
  tracks.push({ track, side, items });
  lanes.append(element("div", `lane ${className}`, label, track));
}

// A row's own bar or mark, rather than a save or a step that only leads to it.
function isOwn([, , style]) {
  return /^(task|router|call|read|fault)/.test(style);
}

function find(side, row) {
  const found = tracks.flatMap((each) =>
    each.side === side ? each.items.filter((item) => item[3] === row).map((item) => ({ ...each, item })) : [],
  );
  return found.find(({ item }) => isOwn(item)) ?? found[0];
}

function drawItem(item, side) {
  const [start, span, style, row, text, tip] = item;
  const made = placed(element("span", `${span ? "bar" : "mark"} ${style}`, text), start, span);
  made.dataset.row = row;
  const [, label, ...cells] = rowElement(row).children;
  made.title = tip || `${label.textContent}: ${cells[side].textContent}`;
  made.classList.toggle("current", row === current && isOwn(item));
  made.classList.toggle("culprit", row === data.culprit && side === 0 && isOwn(item));
  return made;
}

function pixelsPerEvent() {
  return tracks[0].track.offsetWidth / data.length;
}

let drawnAt = 0;

function drawTracks() {
  drawnAt = scroller.scrollLeft;
  const scale = pixelsPerEvent();
  const [from, to] = [(drawnAt - MARGIN) / scale, (drawnAt + scroller.clientWidth + MARGIN) / scale];
  for (const { track, side, items } of tracks) {
    const inView = items.filter(([start, span]) => start + span >= from && start <= to);
    track.replaceChildren(...inView.slice(-MOST_IN_A_LANE).map((item) => drawItem(item, side)));
  }
}

function buildTimelines() {
  scroller.style.setProperty("--length", data.length);
  data.timelines.forEach((timeline, side) => {
    const lanes = element("div", "lanes");
    addLane(lanes, side, "", "ruler", timeline.steps);
    for (const [name, isTask, items] of timeline.lanes) addLane(lanes, side, name, isTask ? "task" : "", items);
    if (timeline.parting !== null) lanes.append(placed(element("i", "divide"), timeline.parting));
    runs[side].append(lanes);
  });
  const used = new Set(tracks.flatMap(({ items }) => items.flatMap(([, , style]) => style.split(" "))));
  for (const sample of document.querySelectorAll(".key .bar, .key .mark")) {
    if (!used.has(sample.classList[1])) sample.parentNode.remove();
  }
}

function revealInTimeline(row) {
  const found = find(0, row) ?? find(1, row);
  if (!found) return;
  const x = found.item[0] * pixelsPerEvent();
  if (x < scroller.scrollLeft || x > scroller.scrollLeft + scroller.clientWidth - 200) {
    scroller.scrollLeft = x - scroller.clientWidth / 2;
  }
  reveal(found.track, scroller);
}

// The inspector

function pairs(entries) {
  return element("dl", "", ...entries.flatMap(([name, ...told]) => [element("dt", "", name), element("dd", "", ...told)]));
}

function describe(details, other, side) {
  const paired = runs.length > 1;
  const part = element("div", paired ? ["bad", "good"][side] : "");
  if (paired) part.append(element("h3", "", ["This run", "Good run"][side]));
  if (!details) {
    part.append(element("p", "quiet", "No such line in this run."));
    return part;
  }
  const [, facts, transition] = details;
  const theirs = new Map(other ? other[1] : facts);
  const differs = rowElement(current).classList.contains("differs");
  part.append(pairs(facts.map(([name, fact]) => [name, differs && theirs.get(name) !== fact ? element("mark", "", fact) : fact])));
  const [title, witness, changes] = data.transitions[transition];
  const summary = changes.length ? witness : "empty before and after";
  part.append(element("h4", "", `State in ${title} `, element("small", "", witness ? summary : "its end was not seen")));
  const told = changes.map(([key, before, after]) =>
    after ? [key, before, after.startsWith("+") ? " " : " → ", element("ins", "", after)] : [key, before],
  );
  part.append(pairs(told));
  return part;
}

function inspect(row) {
  const sides = data.rows[row];
  const label = rowElement(row).querySelector(".label").textContent;
  const [, , transition] = sides[0] ?? sides[1];
  const [title] = data.transitions[transition];
  const heading = element("h2", "", label, element("small", "", title === label ? "" : `in ${title}`));
  const parts = sides.map((details, side) => describe(details, sides[1 - side], side));
  document.getElementById("inspector").replaceChildren(heading, ...parts);
}

// Selection

function rowElement(row) {
  return document.getElementById(`r${row}`);
}

function nodeOf(row) {
  let path = (data.rows[row][0] ?? data.rows[row][1])[0];
  // A function is drawn as part of the node that calls it.
  while (path && !nodes.has(path)) path = path.slice(0, Math.max(path.lastIndexOf("|"), 0));
  return nodes.get(path);
}

// Scrolls the box alone, so that the page stays where the reader put it.
function reveal(target, box) {
  const [inner, outer] = [target.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - Math.max(outer.height - inner.height, 0) / 2;
  }
}

function select(row) {
  rowElement(current).removeAttribute("aria-selected");
  for (const each of document.querySelectorAll(".current")) each.classList.remove("current");
  current = Math.max(0, Math.min(row, data.rows.length - 1));
  const chosen = rowElement(current);
  chosen.classList.add("current");
  chosen.setAttribute("aria-selected", "true");
  list.setAttribute("aria-activedescendant", chosen.id);
  const node = nodeOf(current);
  node?.classList.add("current");
  if (node) reveal(node, document.querySelector(".canvas"));
  inspect(current);
  reveal(chosen, list);
  revealInTimeline(current);
  drawTracks();
}

function nextStep(direction) {
  const starts = (row) => rowElement(row).matches(".call") || rowElement(row).firstChild.textContent;
  let row = current + direction;
  while (row > 0 && row < data.rows.length - 1 && !starts(row)) row += direction;
  return row;
}

const MOVES = {
  j: () => current + 1,
  k: () => current - 1,
  ArrowDown: () => current + 1,
  ArrowUp: () => current - 1,
  ArrowRight: () => nextStep(1),
  ArrowLeft: () => nextStep(-1),
  Home: () => 0,
  End: () => data.rows.length - 1,
  d: () => data.parting ?? current,
  v: () => data.culprit ?? current,
};

document.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(MOVES, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  select(MOVES[event.key]());
  rowElement(current).scrollIntoView({ block: "nearest" });
});

document.addEventListener("click", ({ target }) => {
  const [button, item, row, node] = ["[data-key]", "[data-row]", "#rows .row", "[data-node]"].map((each) => target.closest(each));
  if (button) select(MOVES[button.dataset.key]());
  else if (item) select(Number(item.dataset.row));
  else if (row) select(Number(row.id.slice(1)));
  else if (node) {
    // Each click goes on to the node's next task.
    const own = [...data.rows.keys()].filter((each) => nodeOf(each) === node);
    if (own.length) select(own.find((each) => each > current) ?? own[0]);
  }
});

scroller.addEventListener("scroll", () => {
  if (Math.abs(scroller.scrollLeft - drawnAt) > MARGIN / 2) drawTracks();
});
addEventListener("resize", drawTracks);

buildTimelines();
select(data.culprit ?? 0);
