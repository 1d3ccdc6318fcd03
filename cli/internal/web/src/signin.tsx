import { useState } from "preact/hooks";
import { Card } from "./parts";

export function SignIn() {
  const [problem, setProblem] = useState("");
  const submit = async (event: Event) => {
    event.preventDefault();
    const token = String(new FormData(event.target as HTMLFormElement).get("token")).trim();
    const request = { method: "POST", headers: { Authorization: `Bearer ${token}` } };
    const response = await fetch("/signin", request).catch(() => undefined);
    if (response?.ok) location.reload();
    else setProblem(response ? "That is not the token." : "The server cannot be reached.");
  };
  return (
    <main class="signin">
      <h1>fabricctl</h1>
      <Card title="Sign in">
        <p>
          Open the link that the server logged at its start. It works once, within an hour. Or paste the text of{" "}
          <code>keys/reader.token</code> from the data directory.
        </p>
        <form onSubmit={submit}>
          <input type="password" name="token" aria-label="Token" placeholder="Token" autocomplete="off" required />
          <button type="submit" class="primary">
            Sign in
          </button>
        </form>
        <p class="problem" role="alert">
          {problem}
        </p>
      </Card>
    </main>
  );
}
