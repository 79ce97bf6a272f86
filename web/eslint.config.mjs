import js from '@eslint/js';

export default [
  js.configs.recommended,
  // tsc checks names, against the browser's own declarations.
  { rules: { 'no-undef': 'off', eqeqeq: 'error', 'no-eval': 'error', 'no-var': 'error', 'prefer-const': 'error' } },
];
