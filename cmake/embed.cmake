# cmake -DINPUT=FILE -DOUTPUT=FILE -P embed.cmake: a file's bytes, as a C array's initializer.
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1,\n" numbers "${hex}")
file(WRITE ${OUTPUT} "${numbers}")
