// schemathesis against a real world: no server error, and no reply that departs from the description.
// SCHEMATHESIS names the program. For a longer run, set EXAMPLES=50 and PHASES=coverage,fuzzing.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { startWorld } from "./world.mjs";

const CHECKS = [
  "not_a_server_error",
  "status_code_conformance",
  "content_type_conformance",
  "response_headers_conformance",
  "response_schema_conformance",
];

for (const role of ["operator", "player"]) {
  test(`replies to the role ${role} keep to the description`, async (context) => {
    const world = await startWorld();
    context.after(() => world.stop());
    const { token } = await world.dee("token", "create", "fuzzer", "--role", role);
    const options = [
      ["run", `${world.origin}/api/openapi.json`, "--header", `Authorization: Bearer ${token}`],
      ["--checks", CHECKS.join(","), "--seed", "1", "--rate-limit", "150/s", "--generation-database", "none"],
      [
        "--max-examples",
        process.env.EXAMPLES ?? "5",
        "--phases",
        process.env.PHASES ?? "fuzzing",
        "--request-timeout",
        "60",
      ],
      // A stream never ends, and signing out would spend the token.
      ["--exclude-path", "/api/events", "--exclude-path", "/api/sessions/current"],
      role === "player" ? ["--include-path-regex", "^/api/(me|entities/.id.($|/verbs))"] : [],
    ];
    const run = spawn(process.env.SCHEMATHESIS ?? "schemathesis", options.flat(), { stdio: "inherit", cwd: tmpdir() });
    assert.deepEqual(await once(run, "exit"), [0, null]);
  });
}
