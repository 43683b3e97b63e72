// Package piapi finds how a package uses Pi's API, without running the package.
//
// The TypeScript compiler gives the types. The checker, a script in the folder
// of that name, asks it about each expression that can touch one of Pi's types,
// and looks at the code around that expression for a guard. What comes back is
// plain data: the rules decide what is worth reporting.
package piapi
