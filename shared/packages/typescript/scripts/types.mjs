// Writes src/schema.ts from the OpenAPI document of the gateway at STILLROOM_URL. With --check it only compares.
import { readFile, writeFile } from "node:fs/promises";
import openapiTS, { astToString } from "openapi-typescript";

const ROOTS = [
  ...["PublishRequest", "Published", "Receipt", "ContextRequest", "Context", "SearchRequest", "SearchResult"],
  ...["MemoryWrite", "MemoryEdit", "MemoryPage", "MessagePage", "SessionPage", "FeedbackRequest", "Erased", "Problem"],
  ...["DocumentWrite", "DocumentWritten", "Profile", "AskRequest", "AskAnswer", "ChangePage", "SpacePage", "TenantPolicy"],
];
const target = new URL("../src/schema.ts", import.meta.url);
const gateway = process.env.STILLROOM_URL ?? "http://127.0.0.1:8420";
const document = await (await fetch(`${gateway}/openapi.json`)).json();

const names = new Set(ROOTS);
for (const name of names) {
  for (const [, inner] of JSON.stringify(document.components.schemas[name]).matchAll(/#\/components\/schemas\/([^"]+)/g)) {
    names.add(inner);
  }
}
const schemas = Object.fromEntries([...names].sort().map((name) => [name, document.components.schemas[name]]));
const paths = { "/v1/memories": { get: { parameters: document.paths["/v1/memories"].get.parameters } } };
const types = await openapiTS({ ...document, paths, components: { schemas } }, { defaultNonNullable: false });
const text = `// Made by \`npm run types\`. Do not edit.\n\n${astToString(types)}`;

if (!process.argv.includes("--check")) {
  await writeFile(target, text);
} else if (text !== (await readFile(target, "utf8"))) {
  console.error("src/schema.ts differs from the gateway's OpenAPI document. Run `npm run types`.");
  process.exit(1);
}
