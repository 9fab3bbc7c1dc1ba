// Makes the argument list of a table row an ordinary one, by dropping its marks.
#pragma once

#define OUT(pointer) pointer
#define HANDLE(handle) handle
#define BUFFER(pointer, count) pointer
#define TEXT(text) text
#define PATH(path) path
#define PID(pid) pid
