import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Argument, InvalidArgumentError, program } from 'commander';
import { requireProgram } from '../test/real/support/programs.ts';
import { SIZES } from './installation.ts';
import { formatTable, Report, type Figure } from './report.ts';
import { HEADLINE_SIZE, type Suite } from './suite.ts';
import { ROOT, stopServers } from './support/processes.ts';

interface Options {
  sizes?: number[];
  quick?: true;
  build: boolean;
  json?: string;
}

const SUITES = join(ROOT, 'bench', 'suites');
const scratch = mkdtempSync(join(tmpdir(), 'rbacd-bench-'));

// An interrupted run leaves no server and no files behind.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));
process.once('exit', () => {
  void stopServers();
  rmSync(scratch, { recursive: true, force: true });
});

function parseSizes(text: string): number[] {
  const sizes = text.split(',').map(Number);
  if (!sizes.every((size) => Number.isInteger(size) && size >= 100)) {
    throw new InvalidArgumentError('Give numbers of rules, each at least 100, such as 100,10000.');
  }
  return sizes.sort((a, b) => a - b);
}

async function runSuite(name: string, suite: Suite, options: Options): Promise<Figure[]> {
  const figures: Figure[] = [];
  const quick = options.quick ?? false;
  for (const size of options.sizes ?? suite.sizes ?? SIZES) {
    console.error(`${name}, ${size} rules: ${suite.summary}`);
    const folder = mkdtempSync(join(scratch, 'run-'));
    const rounds = quick ? 1 : size === HEADLINE_SIZE ? 5 : 3;
    try {
      await suite.run({ size, quick, rounds, folder, report: new Report(figures, name, size) });
    } finally {
      await stopServers();
      rmSync(folder, { recursive: true });
    }
  }
  return figures;
}

async function main(names: string[], options: Options): Promise<void> {
  const suites = new Map<string, Suite>();
  for (const name of names) suites.set(name, (await import(join(SUITES, `${name}.ts`))).default);
  for (const suite of suites.values()) suite.programs?.forEach(requireProgram);
  if (options.build) execFileSync('npm', ['run', '--silent', 'build'], { cwd: ROOT, stdio: 'inherit' });

  console.log(`Node ${process.version}, ${cpus()[0]?.model}, load average ${loadavg()[0]?.toFixed(1)}`);
  const figures: Figure[] = [];
  for (const [name, suite] of suites) {
    const measured = await runSuite(name, suite, options);
    console.log(`\n${formatTable(name, measured)}\n`);
    figures.push(...measured);
  }
  const targets = figures.flatMap(({ target }) => target ?? []);
  console.log(`${targets.filter(({ met }) => met).length} of ${targets.length} targets met`);
  if (options.json) writeFileSync(options.json, `${JSON.stringify(figures, null, 2)}\n`);
}

const available = readdirSync(SUITES).map((file) => basename(file, '.ts'));

await program
  .name('npm run bench --')
  .description('Measures the built rbacd beside its peers, and judges each speed target.')
  .addArgument(new Argument('[suites...]', 'the suites to run').choices(available).default(available, 'all'))
  .option('--sizes <rules>', 'numbers of rules, separated by commas', parseSizes)
  .option('--quick', 'one round of each measurement')
  .option('--no-build', 'measure dist/ as it is')
  .option('--json <file>', 'also write the figures to a file')
  .action(main)
  .parseAsync()
  .catch((error: Error) => program.error(error.message));
