// JavaScript's Map as a subject: gomap check --subject "node examples/node/map.js"

const declaration = {
  protocol: 1,
  name: "JavaScript Map",
  keys: ["string", "u64", "f64"],
  values: ["string", "u64"],
  features: ["clear", "clone", "cursor"],
};
let maps = [], iterators = [], floats = false;

function answer(request) {
  const { op, map, iter, value } = request;
  // Floats travel as strings, since JSON has no NaN.
  const key = floats ? Number(request.key) : request.key;
  let reply = {};
  switch (op) {
    case "hello": return declaration;
    case "reset": maps = []; iterators = []; return {};
    case "make": maps[map] = new Map(); floats = request.keys === "f64"; break;
    case "set": maps[map].set(key, value); break;
    case "get": reply.value = maps[map].get(key); break;
    case "del": maps[map].delete(key); break;
    case "clear": maps[map].clear(); break;
    case "clone": maps[map] = new Map(maps[request.from]); break;
    case "iter": iterators[iter] = maps[map].entries(); break;
    case "stop": break;
    case "next": {
      const entry = iterators[iter].next().value;
      if (entry) reply = { key: floats ? String(entry[0]) : entry[0], value: entry[1] };
    }
  }
  reply.len = maps[map].size;
  return reply;
}

function respond(line) {
  try {
    return JSON.stringify(answer(JSON.parse(line))) + "\n";
  } catch (error) {
    return JSON.stringify({ panic: String(error) }) + "\n";
  }
}

// Requests come many at a time, and one write for all of them is much faster than one for each.
let partial = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = (partial + chunk).split("\n");
  partial = lines.pop();
  process.stdout.write(lines.map(respond).join(""));
});
