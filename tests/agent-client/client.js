// An agent's client, on the official SDK. It starts the command in its arguments, and turns each
// line of input, `{id, tool, arguments}`, into a line of output, `{id, result, progress, took}`.
import { createInterface } from "node:readline";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
// Anything on the server's output that is not the protocol ends up here.
client.onerror = (error) => {
  // The SDK handles a result before a notification that came in the same read.
  if (error.message.includes("progress notification for an unknown token")) return;
  console.error(error);
  process.exit(1);
};
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
// From here on, the SDK checks each result against its tool's output schema.
console.log(JSON.stringify({ id: 0, result: await client.listTools() }));

for await (const line of createInterface({ input: process.stdin })) {
  const { id, tool, arguments: given } = JSON.parse(line);
  const progress = [];
  const began = performance.now();
  client
    .callTool({ name: tool, arguments: given }, undefined, { onprogress: (it) => progress.push(it) })
    .catch((error) => ({ rejected: error.message }))
    .then((result) => ({ id, result, progress, took: performance.now() - began }))
    .then((answer) => console.log(JSON.stringify(answer)));
}
await client.close();
