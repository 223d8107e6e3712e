const headers = [
  { key: 'Cross-Origin-Opener-Policy', value: 'same-origin' },
  { key: 'Cross-Origin-Embedder-Policy', value: 'require-corp' },
];

export default {
  headers: async () => [{ source: '/(.*)', headers }],
  // Only the route handler needs this: webpack would give it the addresses that the files have in a browser.
  serverExternalPackages: process.env.BUNDLER === 'webpack' ? ['wasm-pooling'] : [],
  // It would look for security advisories on the network.
  experimental: { agentUpgrade: false },
};
