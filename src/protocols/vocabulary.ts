const setOf = (words: string): Set<string> => new Set(words.trim().split(/\s+/));

/** Words that are in any text, and say nothing by themselves. */
export const COMMON_WORDS = setOf(`
  a an and are as at be been but by can did do does for from has have if in is isn it its may must no not of on one
  only or s should t than that the this to too use was when will with you your
`);

/** The words with which an API refuses a request, and the parts of its parameters' names, in the singular. */
export const API_WORDS = setOf(`
  access account active address again agent allowance allowed already alternate api argument array assistant audio
  auth authentication authorization authorized available bad balance batch bearer billing blocked body boolean
  budget bytes call candidate cannot capacity characters chat check choice completion config configuration content
  context could count credential credit current decode default denied deployment deprecated detail disabled effort
  either empty enabled endpoint entity error exceed exceeded exist expected expired extra failed field filter
  filtered find first forbidden format found frequency function gateway generation grammar greater header however id
  image incorrect index input instead instruction insufficient integer internal invalid item json k key large least
  length less limit list loaded logprobs long low malformed max maximum media message method min minimum minute
  missing mode model more most n name null number object option organization out output over p param parameter parse
  part path payload payment penalty per permission permitted plan please policy pos position presence process
  project prompt property provided quota range rate reached reasoning received reduce refused region rejected
  request requested require required resource response retry revoked role route schema scope second seed send
  sequence server service set setting signature size stop stream streaming string subscription such support
  supported system temperature template text thinking timeout token tool top total try type unable unauthenticated
  unauthorized unavailable unexpected unknown unprocessable unrecognized unsupported url usage used user valid
  validation value version window without wrong x
`);
