std = "lua54"
read_globals = { "dee" }
not_globals = { "collectgarbage", "coroutine", "debug", "dofile", "io", "load", "loadfile", "os", "package" }
max_line_length = 110
self = false
exclude_files = { "definitions" }
