/* Preloaded into a daemon. Files in the folder $FAULTS say how its disk misbehaves. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_set(const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("FAULTS"), name);
    return access(path, F_OK) == 0;
}

static int sync_slowly(int file) {
    if (is_set("stalled")) dprintf(2, "a sync is stalled\n");
    while (is_set("stalled")) usleep(1000);
    if (is_set("failing")) return errno = EIO, -1;
    return syscall(SYS_fsync, file);
}

int fsync(int file) { return sync_slowly(file); }
int fdatasync(int file) { return sync_slowly(file); }

ssize_t pwrite64(int file, const void *bytes, size_t count, off64_t offset) {
    if (is_set("full")) return errno = ENOSPC, -1;
    if (is_set("read-only")) return errno = EROFS, -1;
    return syscall(SYS_pwrite64, file, bytes, count, offset);
}
