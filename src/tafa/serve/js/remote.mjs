// The `step` of the form that a server gives out.

import { TafaError } from "./errors.mjs";

/** The address is relative, so that a proxy can put the server under any path.
 * @param {StepRequest} request @returns {Promise<StepAnswer>} */
export async function remoteStep(request) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch("step", { method: "POST", headers, body: JSON.stringify(request) });
  const body = await response.json();
  if (response.ok) return body;
  throw new TafaError(body.cause ?? response.statusText, body.code, body.feature, body.message);
}
