// What the words of an error say about why a large payload failed.

/** Someone gave up waiting. That is a hang, and no limit, even as a "deadline exceeded". */
export const speaksOfTimeout = (words: string): boolean => /timed?[ _-]?out|deadline/i.test(words);

export const speaksOfSize = (words: string): boolean => /large|limit|exceed|size|too (long|big|many)/i.test(words);
