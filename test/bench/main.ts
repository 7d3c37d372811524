import { cpus, totalmem } from 'node:os';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { figure } from './report.js';
import { beside } from './sections/beside.js';
import { coldStart } from './sections/cold-start.js';
import { cost } from './sections/cost.js';
import { cpu } from './sections/cpu.js';
import { crowd } from './sections/crowd.js';
import { dead } from './sections/dead.js';
import { drain } from './sections/drain.js';
import { faults } from './sections/faults.js';
import { incident } from './sections/incident.js';
import { intake } from './sections/intake.js';
import { isolation } from './sections/isolation.js';
import { lateness } from './sections/lateness.js';
import { list } from './sections/list.js';
import { members } from './sections/members.js';
import { month } from './sections/month.js';
import { resends } from './sections/resends.js';
import { speed } from './sections/speed.js';
import { alertmanagerVersion } from './systems/alertmanager.js';

const SECTIONS = {
  beside,
  cpu,
  speed,
  lateness,
  faults,
  isolation,
  crowd,
  intake,
  cost,
  dead,
  incident,
  list,
  resends,
  month,
  members,
  'cold-start': coldStart,
  drain,
};

function positive(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError('Expected a number above 0.');
}

const command = new Command('npm run bench --')
  .description(
    'Measures alertpost beside its baselines, on loopback. A missed target is printed, and is no error.',
  )
  .addArgument(new Argument('[sections...]', 'all by default').choices(Object.keys(SECTIONS)))
  .option('--scale <factor>', 'multiplies the numbers of notifications', positive, 1)
  .option('--rounds <count>', 'runs behind each median of throughput and isolation', positive, 3)
  .parse();
const { scale, rounds } = command.opts();
// Whole batches, and the same share for each destination.
const size = (full: number) => 10 * Math.ceil((full * scale) / 10);

console.log(
  `${cpus().length} cores of ${cpus()[0]?.model}, ${figure(totalmem() / 2 ** 30)} GiB, Node ${process.version}`,
);
console.log(`Scale ${scale}. SQS and DynamoDB are emulators.`);
console.log(
  alertmanagerVersion
    ? `Alertmanager ${alertmanagerVersion}`
    : 'Alertmanager is skipped: prometheus-alertmanager is not installed.',
);
for (const name of command.args.length > 0 ? command.args : Object.keys(SECTIONS)) {
  console.log(`\n## ${name}\n`);
  const began = performance.now();
  await SECTIONS[name]({ size, rounds });
  console.log(`(${figure((performance.now() - began) / 1000)} s)`);
}
process.exit();
