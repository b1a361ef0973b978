"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const unit = data.swiss ? "group" : "bucket";
const commas = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${commas(number)} ${noun}${number === 1 ? "" : "s"}`;

// The inverse of Pool in page.rs.
const values = [];
for (const entry of data.pool) {
  if (!Array.isArray(entry)) {
    values.push(entry);
    continue;
  }
  const [names, ...items] = entry.map((number) => values[number]);
  values.push(names ? Object.fromEntries(names.map((name, index) => [name, items[index]])) : items);
}
const frames = data.frames.map((number) => values[number]);
const firstDifference = frames.findIndex((frame) => frame.twin_map);

// Strings become text nodes, so nothing from a case is ever parsed as markup.
function element(tag, classes, ...children) {
  const node = document.createElement(tag);
  node.className = [classes].flat().filter(Boolean).join(" ");
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const titled = (title, node) => Object.assign(node, { title });
const field = (fields, name) => fields?.find((pair) => pair[0] === name)?.[1];

function fieldList(fields, before, other) {
  const chip = ([name, value]) => {
    const changed = before && name !== "draws" && field(before, name) !== value;
    const differs = other && field(other, name) !== value;
    return element("span", [changed && "changed", differs && "differs"], `${name} `, element("b", "", value));
  };
  return element("div", "fields", fields.map(chip));
}

function iterator(cursor, before, other) {
  const fieldsIn = (view) => view?.iterators.find((each) => each.name === cursor.name)?.fields;
  return element("div", "iterator",
    element("p", "", element("span", "tag start", cursor.name), ` started at ${cursor.start.text}`),
    element("p", "", element("span", "tag position", cursor.name), ` is at ${cursor.position.text}, after ${counted(cursor.yields, "yield")}`),
    fieldList(cursor.fields, fieldsIn(before), other && (fieldsIn(other) ?? [])));
}

function directory(view) {
  const length = Number(field(view.header, "dirLen"));
  const box = (table) => {
    const [first, last] = [view.directory.indexOf(table), view.directory.lastIndexOf(table)];
    const node = element("span", "", length <= 8 ? `table ${table}` : length <= 32 && table);
    node.style.flexGrow = last - first + 1;
    return titled(`directory entries ${first} to ${last} point to table ${table}`, node);
  };
  const boxes = length === view.directory.length
    ? element("div", "directory", [...new Set(view.directory)].map(box))
    : element("div", "faint", `${commas(length)} entries`);
  return element("div", "strip", element("span", "label", "directory"), boxes);
}

function strip(view, overview, part) {
  const { name, each, load, changed, differs } = overview;
  // One strip for many tables has no cell that a table's group could be looked up by.
  const places = name.endsWith("tables") ? [] : view.iterators.map((cursor) => cursor.position.place);
  const cell = (level, index) => {
    const visited = places.some((place) => place?.[0] === part && Math.floor(place[1] / each) === index);
    const node = element("i", [
      level === "e" && "evacuated", changed.includes(index) && "changed", differs.includes(index) && "differs", visited && "visited",
    ]);
    node.style.setProperty("--load", `${level === "e" ? 0 : level * 100 / 9}%`);
    const span = each === 1 ? `${unit} ${index}` : `${counted(each, unit)} from ${commas(index * each)}`;
    return titled(`${span}: ${level === "e" ? "evacuated" : `load ${level}${level === "9" ? " or more" : ""}`}`, node);
  };
  return element("div", "strip", element("span", "label", name), element("div", ["cells", load.length <= 64 && "few"], [...load].map(cell)));
}

function slot(row, { byte, key, value, mark }, number) {
  const hex = byte.toString(16).padStart(2, "0");
  const classes = ["slot", mark ?? "full", ...["changed", "differs", "touched"].filter((list) => row[list].includes(number))];
  if (mark) {
    const words = mark.split(/(?=[A-Z])/).map((word) => element("span", "", word));
    return titled(`slot ${number}: 0x${hex}, ${mark}`, element("div", classes, words));
  }
  const node = element("div", classes, element("b", "", key), element("span", "", element("i", "", hex), value));
  return titled(`slot ${number}: 0x${hex}, ${key} => ${value}`, node);
}

function tags(view, part, row) {
  const here = (spot) => row.overflow === 0 && spot.place?.[0] === part.number && spot.place[1] === row.index;
  return view.iterators.flatMap((cursor) =>
    ["start", "position"].filter((kind) => here(cursor[kind])).map((kind) => element("span", ["tag", kind], cursor.name)));
}

function rows(view, part) {
  const nodes = [];
  let next = 0;
  for (const row of part.rows) {
    const marks = tags(view, part, row);
    if (byId("brief").checked && row.changed.length + row.differs.length + row.touched.length + marks.length === 0) continue;
    if (row.index > next) nodes.push(element("div", "gap", `⋯ ${counted(row.index - next, unit)}`));
    next = row.index + 1;
    const name = row.overflow ? `${row.index} ↳${row.overflow}` : String(row.index);
    const label = element("span", "label", element("span", "", name), marks);
    label.title = `${unit} ${row.index}${row.overflow ? `, overflow ${row.overflow}` : ""}`;
    nodes.push(element("div", "row", label, element("div", "slots", row.slots.map((each, number) => slot(row, each, number)))));
  }
  return nodes;
}

function side(title, verdict, view, before, other) {
  const partIn = (view, part) => view?.parts.find((each) => each.number === part.number)?.fields;
  const answer = view.answer && element("code", other && other.answer !== view.answer && "differs", view.answer);
  const heading = (part) => element("h3", "", part.name, fieldList(part.fields, partIn(before, part), partIn(other, part)));
  return [
    element("h2", "", title, verdict, answer),
    fieldList(view.header, before?.header, other?.header),
    ...view.iterators.map((cursor) => iterator(cursor, before, other)),
    view.directory.length > 0 && directory(view),
    ...view.overview.map((overview, part) => strip(view, overview, part)),
    ...view.parts.flatMap((part) => [heading(part), ...rows(view, part)]),
    view.overview.length === 0 && element("p", "faint", `No ${unit} is allocated.`),
    view.hidden > 0 && element("p", "gap", `${counted(view.hidden, `more ${unit}`)} in the overview only`),
  ].filter(Boolean);
}

// Where a classic map's B changes or it is evacuating, or a Swiss map's tables change.
const shape = ({ go_map: view }) => data.swiss
  ? view.overview.map((overview) => [overview.name, overview.name.endsWith("tables") || overview.load.length]).join()
  : field(view.header, "B") + field(view.header, "growing");
const reshapes = (index) => index > 0 && shape(frames[index]) !== shape(frames[index - 1]);
const grows = (index) => reshapes(index) || field(frames[index].go_map.header, "growing") === "1";
const endsOperation = (index) => frames[index + 1]?.operation !== frames[index].operation;

let current = 0;
let timer = null;
const operations = new Map();

function show(index) {
  current = Math.max(0, Math.min(frames.length - 1, index));
  const frame = frames[current];
  const before = frames[current - 1];
  const twin = frame.twin_map;
  const verdict = twin
    ? element("span", "unequal", current === firstDifference ? "first difference" : "differs")
    : element("span", "same", "same as Go");
  byId("go").replaceChildren(...side("Go", null, frame.go_map, before?.go_map, twin));
  byId("twin").replaceChildren(...side("Twin", verdict, twin ?? frame.go_map, before?.twin_map ?? before?.go_map, twin && frame.go_map));
  const bulk = frame.steps > 1 || frame.step === 0;
  byId("now").replaceChildren(...[
    frame.operation && element("b", "", `Operation ${frame.operation}`),
    element("code", "", frame.text),
    bulk && element("b", "", `step ${commas(frame.step)} of ${commas(frame.steps)}`),
    bulk && frame.action && frame.action !== frame.text && element("code", "", frame.action),
    frame.skipped > 0 && element("span", "faint", `changes are those of the last ${commas(frame.skipped + 1)} steps`),
    current === data.finding && element("span", "rule", "the finding"),
  ].filter(Boolean));
  byId("slider").value = current;
  operations.forEach((button, operation) => button.classList.toggle("current", operation === frame.operation));
  const list = byId("operations");
  list.scrollTop = operations.get(frame.operation).offsetTop - list.clientHeight / 2;
}

function seek(direction, wanted) {
  let index = current + direction;
  while (frames[index] && !wanted(index)) index += direction;
  if (frames[index]) show(index);
}

function play() {
  const starting = timer === null;
  clearInterval(timer);
  if (starting && current === frames.length - 1) show(0);
  timer = starting ? setInterval(() => (current === frames.length - 1 ? play() : show(current + 1)), 250) : null;
  byId("play").textContent = starting ? "Pause" : "Play";
}

function markTrack(kind, wanted) {
  const percent = (count) => `${100 * count / Math.max(1, frames.length - 1)}%`;
  for (let first = 0; first < frames.length; first++) {
    if (!wanted(first)) continue;
    let last = first;
    while (frames[last + 1] && wanted(last + 1)) last++;
    const mark = titled({ growth: "growth", apart: "the twin differs", found: "the finding" }[kind], element("i", kind));
    Object.assign(mark.style, { left: percent(first), width: last > first ? percent(last - first) : "" });
    byId("marks").append(mark);
    first = last;
  }
}

frames.forEach((frame, index) => {
  if (!endsOperation(index)) return;
  const found = frames[data.finding]?.operation === frame.operation;
  const button = element("button", found && "found", element("span", "faint", String(frame.operation ?? "").padStart(2), " "), frame.text);
  button.onclick = () => show(index);
  operations.set(frame.operation, titled(frame.text, button));
});
byId("operations").append(...operations.values());
markTrack("growth", grows);
markTrack("apart", (index) => frames[index].twin_map);
markTrack("found", (index) => index === data.finding);

const toFinding = () => show(data.finding ?? current);
const toDifference = () => show(firstDifference < 0 ? current : firstDifference);
Object.assign(byId("slider"), { max: frames.length - 1, oninput: (event) => show(Number(event.target.value)) });
Object.assign(byId("to-finding"), { hidden: data.finding === null, onclick: toFinding });
Object.assign(byId("to-difference"), { hidden: firstDifference < 0, onclick: toDifference });
byId("back").onclick = () => show(current - 1);
byId("forward").onclick = () => show(current + 1);
byId("play").onclick = play;
byId("brief").onchange = () => show(current);

document.addEventListener("keydown", (event) => {
  const stride = event.shiftKey ? 10 : 1;
  const action = {
    arrowleft: () => show(current - stride),
    arrowright: () => show(current + stride),
    home: () => show(0),
    end: () => show(frames.length - 1),
    "[": () => seek(-1, endsOperation),
    "]": () => seek(1, endsOperation),
    g: () => seek(event.shiftKey ? -1 : 1, reshapes),
    f: toFinding,
    d: toDifference,
    // Space presses a button or ticks a box that has the focus.
    " ": !event.target.matches?.("button, [type=checkbox]") && play,
  }[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

show(data.opening);
