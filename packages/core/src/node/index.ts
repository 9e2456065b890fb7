// What needs Node. The package's main entry also runs in a browser.
export * from './atomic-write.js';
export * from './memory.js';
