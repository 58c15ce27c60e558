import { referenceListener } from '../reference/server/index.ts';

/** The in-process target of `npm start`. */
export default referenceListener({});
