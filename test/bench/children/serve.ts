const cpuMs = () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
};

function memory() {
  globalThis.gc();
  return {
    heapMiB: process.memoryUsage().heapUsed / 2 ** 20,
    peakMiB: process.resourceUsage().maxRSS / 1024,
  };
}

/** Answers the parent's calls, and ends with it. */
export function serve(own: Record<string, (argument: never) => unknown> = {}): void {
  const methods = { cpuMs, memory, ...own };
  process.on('message', async ({ method, argument }) =>
    process.send({ value: await methods[method](argument) }),
  );
  process.on('disconnect', () => process.exit());
  process.send({});
}
