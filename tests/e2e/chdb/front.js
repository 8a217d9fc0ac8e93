// node front.js PORT FOLDER: as much of ClickHouse's HTTP interface as corecast uses, in front of
// the current ClickHouse that the package chdb embeds. It has no users, and streams nothing.
const { isUtf8 } = require("node:buffer");
const { rm, writeFile } = require("node:fs/promises");
const { createServer } = require("node:http");
const { join } = require("node:path");
const { buffer } = require("node:stream/consumers");
const { Session } = require("chdb");

const NOT_SETTINGS = new Set([
  "buffer_size",
  "database",
  "default_format",
  "password",
  "query",
  "query_id",
  "user",
  "wait_end_of_query",
]);
const INSERT = /^(\s*INSERT\s.*)\s(FORMAT\s+\w+)\s*$/is;

const [port, folder] = process.argv.slice(2);
// The engine runs for as long as one session is open.
const lasting = new Session(join(folder, "data"));
let uploads = 0;

function quoted(text, mark) {
  return mark + text.replace(/[\\'`]/g, "\\$&") + mark;
}

/** chdb takes a string. Bytes that aren't text can only be in literals, so they are escaped. */
function statement(bytes) {
  const escaped = (byte) => `\\x${byte.charCodeAt(0).toString(16)}`;
  return isUtf8(bytes)
    ? bytes.toString()
    : bytes.toString("latin1").replace(/[\x80-\xff]/g, escaped);
}

/** chdb takes no binary rows but from a file. */
async function insert(session, [, target, format], rows) {
  const file = join(folder, `upload-${uploads++}`);
  try {
    await writeFile(file, rows);
    await session.queryAsync(`${target} FROM INFILE ${quoted(file, "'")} ${format}`);
    return "";
  } finally {
    await rm(file, { force: true });
  }
}

async function execute(session, parameters, body) {
  if (parameters.has("database")) {
    await session.queryAsync(`USE ${quoted(parameters.get("database"), "`")}`);
  }
  for (const [name, value] of parameters) {
    if (!NOT_SETTINGS.has(name)) {
      await session.queryAsync(`SET ${quoted(name, "`")} = ${quoted(value, "'")}`);
    }
  }
  const query = parameters.get("query") ?? "";
  if (INSERT.test(query)) {
    return insert(session, INSERT.exec(query), body);
  }
  const format = parameters.get("default_format") ?? "TabSeparated";
  return (await session.queryAsync(`${query}\n${statement(body)}`, { format })).bytes();
}

async function answer(request) {
  const { searchParams } = new URL(request.url, "http://127.0.0.1");
  const body = await buffer(request);
  if (request.method === "GET" && !searchParams.has("query")) {
    return "Ok.\n";
  }
  // One for each request, so that its database and settings reach no other.
  const session = new Session(lasting.path);
  try {
    return await execute(session, searchParams, body);
  } finally {
    session.close();
  }
}

createServer(async (request, response) => {
  try {
    response.end(await answer(request));
  } catch (error) {
    response.statusCode = 500;
    response.end(`${error.message}\n`);
  }
}).listen(Number(port), "127.0.0.1");
