export * from './cholesky.js';
export * from './components.js';
export * from './fourier.js';
export * from './largest.js';
export * from './lasso.js';
export * from './ridge.js';
export * from './span.js';
