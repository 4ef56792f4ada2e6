/* protocol/os_darwin.c: on a Mac as it is, and on Linux over the fakes. */
#include "protocol/os.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

static void closes_more_descriptors_than_one_listing_holds(void **state)
{
    (void)state;
    enum { FIRST = 100, LAST = 700 };
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = LAST + 1;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    for (int fd = FIRST - 1; fd <= LAST; fd++)
        assert_int_equal(dup2(STDERR_FILENO, fd), fd);

    os_close_from(FIRST);
    assert_int_equal(close(FIRST - 1), 0);
    for (int fd = FIRST; fd <= LAST; fd++)
        assert_int_equal(fcntl(fd, F_GETFD), -1);
}

static void knows_the_peer_of_a_socket_and_of_nothing_else(void **state)
{
    (void)state;
    int ends[2];
    uid_t uid = geteuid() + 1;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    assert_true(os_peer_uid(ends[0], &uid));
    assert_int_equal(uid, geteuid());

    close(ends[0]);
    close(ends[1]);
    assert_false(os_peer_uid(ends[0], &uid));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closes_more_descriptors_than_one_listing_holds),
        cmocka_unit_test(knows_the_peer_of_a_socket_and_of_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
