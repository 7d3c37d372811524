import { Listings } from '../../../functions/store/alert/listing.js';
import { Table } from '../../../functions/store/dynamo/table.js';
import { inStack } from '../../simulation/stack.js';
import { mapCounts, startCounter } from '../counter.js';
import { atMost, figure, table } from '../report.js';
import { toJob, waves } from '../workload.js';

const PAGE = 50;
const PAGES = 10;
/** By chance a page needs a second query of a partition or two, however many are on record. */
const SAME = 1.1;

/** What a page of `alerts()` reads, with few and with many firing alerts on record. */
export async function list({ size }): Promise<void> {
  const delivered = Math.max(size(1000), PAGES * PAGE);
  const counts = [delivered, 100 * delivered];
  const pages = [];
  for (const count of counts) pages.push(await measure(count, delivered));
  const [few, many] = pages;
  table([
    [`a page of ${PAGE}, the mean of ${PAGES}`, ...counts.map((count) => `${figure(count)} on record`)],
    ['requests', ...pages.map(({ requests }) => figure(requests, 1))],
    ['read units', ...pages.map(({ readUnits }) => figure(readUnits, 1))],
  ]);
  atMost(SAME, 'requests with many, against few', many.requests / few.requests);
  atMost(SAME, 'read units with many, against few', many.readUnits / few.readUnits);
}

/** The newest, which the pages show, are dispatched and delivered. The rest are only listed, as `deliver` would list them. */
function measure(count: number, delivered: number) {
  return inStack(1, {}, async (stack) => {
    const { config, admin, dispatcher, posts, pass } = stack;
    const jobs = (length: number) =>
      waves(length, 1, ['ops'])[0].map((note) => toJob({ ...note, severity: 'warning' }));
    const listings = new Listings(new Table(config.dynamodb, config.stateTable));
    for (const job of jobs(count - delivered))
      await listings.take(
        { job, sequence: '1', number: 1, dispatchedAt: Date.now(), sentAt: Date.now() },
        async () => {},
      );
    await pass(1);
    await Promise.all(jobs(delivered).map((job) => dispatcher.dispatch(job)));
    await pass(60);
    const { warning } = (await admin.status()).alerts;
    if (warning !== count || posts.length !== delivered)
      throw new Error(`${warning} alerts are listed, and ${posts.length} were delivered`);
    const used = await startCounter(stack).during(async () => {
      for (let count = 0, after: string | undefined; count < PAGES; count++) {
        const page = await admin.alerts({ limit: PAGE, after });
        const told = page.filter((alert) => alert.told.length > 0);
        if (told.length !== PAGE) throw new Error(`A page has ${told.length} delivered alerts`);
        after = page.at(-1).cursor;
        if (!after) throw new Error('A page has no cursor');
      }
    });
    return mapCounts(used, (sum) => sum / PAGES);
  });
}
