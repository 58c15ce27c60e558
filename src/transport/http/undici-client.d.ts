// The one class we use, which loads much faster than the package's index.
declare module 'undici/lib/dispatcher/client.js' {
  export { Client as default } from 'undici';
}
