// Reads [[module's path, requests], ...] as JSON, and prints each module's answers and its time.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const found = [];
for (const [path, requests] of JSON.parse(readFileSync(0, "utf8"))) {
  const { step, TafaError } = await import(pathToFileURL(path));
  const start = process.cpuUsage();
  const answers = requests.map((request) => {
    try {
      return step(request);
    } catch (error) {
      if (!(error instanceof TafaError)) throw error;
      const { code, feature, cause, message } = error;
      return { code, feature, cause, message };
    }
  });
  const { user, system } = process.cpuUsage(start);
  found.push({ answers, seconds: (user + system) / 1e6 });
}
console.log(JSON.stringify(found));
