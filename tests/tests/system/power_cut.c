// Preloaded into a server, this keeps a copy of each file as it was when last synced, named by its inode, in
// the folder $SYNCED. Those copies are all that a power cut is sure to leave.
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int fsync(int fd) {
    struct stat file;
    char source[64], draft[PATH_MAX], kept[PATH_MAX];
    if (fstat(fd, &file) != 0) return -1;
    if (!S_ISREG(file.st_mode)) return 0;
    snprintf(source, sizeof source, "/proc/self/fd/%d", fd);
    snprintf(kept, sizeof kept, "%s/%lu", getenv("SYNCED"), (unsigned long)file.st_ino);
    snprintf(draft, sizeof draft, "%s/%lu.new", getenv("SYNCED"), (unsigned long)file.st_ino);
    // Closing a second descriptor would drop SQLite's locks on the file, so one is opened only if `fd` is
    // write-only, which SQLite's never are.
    int from = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY ? open(source, O_RDONLY) : fd;
    int to = open(draft, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    off_t offset = 0;
    int whole = sendfile(to, from, &offset, file.st_size) == file.st_size;
    if (from != fd) close(from);
    close(to);
    return whole ? rename(draft, kept) : -1;
}

int fdatasync(int fd) { return fsync(fd); }
