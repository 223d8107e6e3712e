// What `npm run bench` can do beside the benchmark itself. The page never loads this.
export { runBenchmark } from './report';
export { raceBuilds } from './tools/against';
export { searchCliffs } from './tools/cliffs/search';
export { weighKernels } from './tools/kernels';
