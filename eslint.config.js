import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build*/', '.tools/', 'test-results/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'no-eval': 'error',
      'no-implied-eval': 'error',
    },
  },
  { ignores: ['web/**'], languageOptions: { globals: globals.node } },
  // These hand functions to the browser to run.
  { files: ['tests/web/**', 'bench/page/**'], languageOptions: { globals: globals.browser } },
  {
    files: ['web/**'],
    languageOptions: { globals: globals.browser },
    rules: {
      'no-console': 'error',
      'no-shadow': 'error',
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: 'Text from a profile must stay text: build elements with ui/dom.js.',
        })),
      ],
    },
  },
];
