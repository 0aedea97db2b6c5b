#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for program_invocation_name
#include "record/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/processes.h"

/* For a sender that goes through the job's processes one by one. */
#define GRACE_NS (20 * PI_MS)
#define PATIENCE_MS 2000

/* Whoever picks us out by name, and so misses the command, must miss the witness too. */
static void drop_our_name(const char *command)
{
    prctl(PR_SET_NAME, "signal-witness");
    /* Our arguments lie in one block, with the command's last. */
    uintptr_t ours = (uintptr_t)command - (uintptr_t)program_invocation_name;
    if (ours < 64 * PI_KIB)
        memset(program_invocation_name, ' ', ours);
}

_Noreturn static void answer(int socket)
{
    pi_close_descriptors(socket);
    for (int number; read(socket, &number, sizeof number) == sizeof number;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        siginfo_t signal;
        bool has_it = sigtimedwait(&wanted, &signal, &(struct timespec){.tv_nsec = GRACE_NS}) > 0;
        pid_t sender = has_it ? signal.si_pid : -1;
        send(socket, &sender, sizeof sender, MSG_NOSIGNAL);
    }
    _exit(0);
}

void pi_witness_start(struct pi_witness *witness, const char *command)
{
    witness->was_tried = true;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        drop_our_name(command);
        answer(ends[1]);
    }
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        *witness = (struct pi_witness){.pid = pid, .socket = ends[0], .was_tried = true};
}

bool pi_witness_got(struct pi_witness *witness, int number, pid_t sender)
{
    pid_t its_sender = -1;
    if (send(witness->socket, &number, sizeof number, MSG_NOSIGNAL) != sizeof number ||
        poll(&(struct pollfd){.fd = witness->socket, .events = POLLIN}, 1, PATIENCE_MS) != 1 ||
        read(witness->socket, &its_sender, sizeof its_sender) != sizeof its_sender)
        pi_witness_stop(witness);
    return its_sender == sender;
}

void pi_witness_dismiss(const struct pi_witness *witness)
{
    if (witness->pid)
        kill(witness->pid, SIGKILL);
}

void pi_witness_stop(struct pi_witness *witness)
{
    if (!witness->pid)
        return;
    pi_witness_dismiss(witness);
    waitpid(witness->pid, NULL, 0);
    pi_witness_forget(witness);
}

void pi_witness_forget(struct pi_witness *witness)
{
    close(witness->socket);
    witness->pid = 0;
}
