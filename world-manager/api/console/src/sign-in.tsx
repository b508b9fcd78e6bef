// The page for whoever has not signed in.

import { useState } from "preact/hooks";
import { formOf, type Problem, ROOT, request, submit } from "./api";
import type { Root } from "./resources";
import { takeToken } from "./session";

export function SignIn({ root }: { root: Root }) {
  const [problem, setProblem] = useState<string>();
  const filled = (event: SubmitEvent, name: string) =>
    String(new FormData(event.currentTarget as HTMLFormElement).get(name));
  const withPassword = (event: SubmitEvent) => {
    event.preventDefault();
    const form = formOf(root, "sign_in");
    if (!form) return;
    submit<{ token: string }>(form, { name: filled(event, "name"), password: filled(event, "password") }).then(
      ({ token }) => takeToken(token),
      (error: Problem) => setProblem(error.message),
    );
  };
  const withToken = (event: SubmitEvent) => {
    event.preventDefault();
    const bearer = filled(event, "token").replace(/[^!-~]/g, "") || "?";
    request({ method: "GET", href: ROOT, bearer, read: async () => takeToken(bearer) }).catch((error: Problem) =>
      setProblem(error.status === 401 ? "That token does not work." : error.message),
    );
  };
  return (
    <main class="sign-in card">
      <img src="/console/icon.svg" alt="" width="44" />
      <h1>{root.title || "DEE"}</h1>
      <form onSubmit={withPassword}>
        <input name="name" aria-label="Name" placeholder="Name" autocomplete="username" required />
        <input
          name="password"
          type="password"
          aria-label="Password"
          placeholder="Password"
          autocomplete="current-password"
          required
        />
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
      <p class="quiet">
        Or open the link that <code>dee run</code> printed, or paste a token from <code>dee token create</code>.
      </p>
      <form onSubmit={withToken}>
        <input name="token" type="password" aria-label="Token" placeholder="Token" required />
        <button type="submit">Use token</button>
      </form>
      {problem && <p class="problem">{problem}</p>}
    </main>
  );
}
