// The HTTP API's reference, drawn from its OpenAPI description.

import { apiUrl, get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { badge, card, heading } from "../parts/blocks.js";

export default async function apiPage() {
  const { info, paths, components } = await get("openapi.json");
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
  );
  const groups = Map.groupBy(
    operations.filter((each) => each.tags),
    (each) => each.tags[0],
  );
  return [
    heading(
      "HTTP API",
      "All that these pages show comes from it.",
      el("a.button", { href: apiUrl("openapi.json") }, "OpenAPI"),
    ),
    card(null, prose(info.description)),
    [...groups].map(([tag, members]) =>
      card(
        tag,
        el(
          "div",
          members.map((each) => describe(each, components.schemas)),
        ),
      ),
    ),
  ];
}

function describe({ method, path, description, parameters = [], requestBody, responses }, schemas) {
  const [summary, ...more] = description.split("\n\n");
  const asked = parameters.map(({ name, schema, required, description }) => [
    name,
    `${typeOf(schema)}${required ? ", required" : schema.default == null ? "" : ` = ${schema.default}`}`,
    description,
  ]);
  const schemaOf = (part) => Object.values(part?.content ?? {})[0]?.schema;
  const models = (title, schema) =>
    [...modelsIn(schema, schemas)].map((name) => rows(`${title}: ${schemas[name].title}`, fieldsOf(schemas[name])));
  return el(
    "details.operation",
    el(
      "summary",
      badge(method.toUpperCase(), method === "get" ? "good" : "warn"),
      el("code", path),
      el("span.muted", marked(summary)),
    ),
    prose(more.join("\n\n")),
    rows("Parameters", asked),
    models("Body", schemaOf(requestBody)),
    models("Answer", schemaOf(responses[200])),
  );
}

function rows(title, entries) {
  const row = ([name, type, words]) =>
    el("tr", el("td", el("code", name)), el("td.muted", type), el("td", marked(words ?? "")));
  return entries.length > 0 && el("div.scroll", el("h3", title), el("table.fields", el("tbody", entries.map(row))));
}

function fieldsOf(model) {
  return Object.entries(model.properties ?? {}).map(([name, field]) => [name, typeOf(field), field.description]);
}

/** The names of the models that a schema uses, however deep. */
function modelsIn(schema, schemas, found = new Set()) {
  for (const [, name] of JSON.stringify(schema ?? {}).matchAll(/"#\/components\/schemas\/([^"]+)"/g)) {
    if (!found.has(name)) modelsIn(schemas[name], schemas, found.add(name));
  }
  return found;
}

function typeOf(schema) {
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  if (schema.enum) return schema.enum.join(" | ");
  if (schema.prefixItems) return `[${schema.prefixItems.map(typeOf).join(", ")}]`;
  return schema.type === "array" ? `list of ${typeOf(schema.items)}` : (schema.type ?? "any");
}

function prose(text) {
  return text
    .split("\n\n")
    .filter(Boolean)
    .map((paragraph) => el("p", marked(paragraph)));
}

/** Words between backticks are code. */
function marked(text) {
  return text.split("`").map((part, place) => (place % 2 ? el("code", part) : part));
}
