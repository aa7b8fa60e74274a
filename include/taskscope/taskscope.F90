! The library for Fortran 2018: regions, counters, marks, the switch, live figures and monitors.
! The C headers document each function. Texts are Fortran strings here, and event indices count from 1.
! Compile this file with your program, with -DTASKSCOPE_DISABLE if it should need no library.
module taskscope
  use, intrinsic :: iso_c_binding
  implicit none
  private :: no_library, report, c_intern, c_monitor_named, c_monitor_open, c_monitor_event
  private :: c_monitor_start, c_monitor_stop, c_monitor_close

  integer(c_int), parameter :: no_library = -38 ! ENOSYS
  integer(c_int), parameter :: TASKSCOPE_PROFILING_OFF = 0, TASKSCOPE_PROFILING_ON = 1
  integer(c_int32_t), parameter :: TASKSCOPE_MONITOR_ALL = 0, TASKSCOPE_MONITOR_SOLVER = 1, &
    TASKSCOPE_MONITOR_PRECONDITIONER_SETUP = 2, TASKSCOPE_MONITOR_PRECONDITIONER = 3, TASKSCOPE_MONITOR_MATVEC = 4, &
    TASKSCOPE_MONITOR_ASSEMBLY = 5, TASKSCOPE_MONITOR_UNKNOWN = 6
  integer(c_int), parameter :: TASKSCOPE_MONITOR_UNUSED = 0, TASKSCOPE_MONITOR_CLOSED = 1, TASKSCOPE_MONITOR_OPENED = 2
  integer(c_int), parameter :: TASKSCOPE_THIS_THREAD = 0, TASKSCOPE_ALL_THREADS = 1
  integer(c_int64_t), parameter :: TASKSCOPE_UNAVAILABLE = -1

  type, bind(C) :: taskscope_task_figures
    integer(c_int32_t) :: size = 32, worker = no_library
    integer(c_int64_t) :: submit_ns = no_library, start_ns = no_library, end_ns = no_library
  end type
  type, bind(C) :: taskscope_worker_figures
    integer(c_int32_t) :: size = 48, reserved = 0
    integer(c_int64_t) :: start_ns = 0, total_ns = 0, executing_ns = 0, sleeping_ns = 0, tasks = 0
  end type
  type, bind(C) :: taskscope_monitor_figures
    integer(c_int32_t) :: size = 160, event_count = 0
    integer(c_int64_t) :: runs = 0, time_ns = 0, cycles = TASKSCOPE_UNAVAILABLE, counts(16) = TASKSCOPE_UNAVAILABLE
  end type

! The same text declares the C functions or, without the library, defines empty ones.
#ifdef TASKSCOPE_DISABLE
#define C_NAME(symbol)
#define IMPORTS
#define OTHERWISE(result) answer = result
contains
#else
#define C_NAME(symbol) bind(C, name=symbol)
#define IMPORTS import
#define OTHERWISE(result)
  interface
#endif
    function taskscope_recording() result(answer) C_NAME("taskscope_recording")
      IMPORTS
      integer(c_int) :: answer
      OTHERWISE(0)
    end function
    function taskscope_profiling_set(status) result(answer) C_NAME("taskscope_profiling_set")
      IMPORTS
      integer(c_int), value :: status
      integer(c_int) :: answer
      OTHERWISE(no_library)
    end function
    function taskscope_profiling_get() result(answer) C_NAME("taskscope_profiling_get")
      IMPORTS
      integer(c_int) :: answer
      OTHERWISE(0)
    end function
    subroutine taskscope_region_begin(name) C_NAME("taskscope_region_begin")
      IMPORTS
      integer(c_int32_t), value :: name
    end subroutine
    subroutine taskscope_region_begin_sized(name, m, n, k, flops, bytes) C_NAME("taskscope_region_begin_sized")
      IMPORTS
      integer(c_int32_t), value :: name, m, n, k
      integer(c_int64_t), value :: flops, bytes
    end subroutine
    subroutine taskscope_region_end() C_NAME("taskscope_region_end")
      IMPORTS
    end subroutine
    subroutine taskscope_counter(name, value) C_NAME("taskscope_counter")
      IMPORTS
      integer(c_int32_t), value :: name
      real(c_double), value :: value
    end subroutine
    subroutine taskscope_mark_sequence(sequence) C_NAME("taskscope_mark_sequence")
      IMPORTS
      integer(c_int64_t), value :: sequence
    end subroutine
    subroutine taskscope_mark_iteration(iteration) C_NAME("taskscope_mark_iteration")
      IMPORTS
      integer(c_int64_t), value :: iteration
    end subroutine
    function taskscope_task_current() result(answer) C_NAME("taskscope_task_current")
      IMPORTS
      integer(c_int64_t) :: answer
      OTHERWISE(0)
    end function
    function taskscope_task_last_submitted() result(answer) C_NAME("taskscope_task_last_submitted")
      IMPORTS
      integer(c_int64_t) :: answer
      OTHERWISE(0)
    end function
    function taskscope_task_read(task, figures) result(answer) C_NAME("taskscope_task_read")
      IMPORTS
      integer(c_int64_t), value :: task
      type(taskscope_task_figures), intent(inout) :: figures
      integer(c_int) :: answer
      OTHERWISE(no_library)
    end function
    function taskscope_worker_ids(ids, capacity) result(answer) C_NAME("taskscope_worker_ids")
      IMPORTS
      integer(c_int32_t), intent(inout) :: ids(*)
      integer(c_int), value :: capacity
      integer(c_int) :: answer
      OTHERWISE(0)
    end function
    function taskscope_worker_read(worker, figures) result(answer) C_NAME("taskscope_worker_read")
      IMPORTS
      integer(c_int32_t), value :: worker
      type(taskscope_worker_figures), intent(inout), optional :: figures
      integer(c_int) :: answer
      OTHERWISE(no_library)
    end function
    function taskscope_monitor_state(monitor) result(answer) C_NAME("taskscope_monitor_state")
      IMPORTS
      integer(c_int32_t), value :: monitor
      integer(c_int) :: answer
      OTHERWISE(0)
    end function
    function taskscope_monitor_read(monitor, threads, figures) result(answer) C_NAME("taskscope_monitor_read")
      IMPORTS
      integer(c_int32_t), value :: monitor
      integer(c_int), value :: threads
      type(taskscope_monitor_figures), intent(inout) :: figures
      integer(c_int) :: answer
      OTHERWISE(no_library)
    end function
    subroutine taskscope_monitor_print(descriptor) C_NAME("taskscope_monitor_print")
      IMPORTS
      integer(c_int), value :: descriptor
    end subroutine
    function c_intern(text) result(answer) C_NAME("taskscope_intern")
      IMPORTS
      character(kind=c_char), intent(in) :: text(*)
      integer(c_int32_t) :: answer
      OTHERWISE(0)
    end function
    function c_monitor_named(text) result(answer) C_NAME("taskscope_monitor_named")
      IMPORTS
      character(kind=c_char), intent(in) :: text(*)
      integer(c_int32_t) :: answer
      OTHERWISE(no_library)
    end function
    function c_monitor_open(monitor, text) result(answer) C_NAME("taskscope_monitor_open")
      IMPORTS
      integer(c_int32_t), value :: monitor
      character(kind=c_char), intent(in), optional :: text(*)
      integer(c_int) :: answer
      OTHERWISE(no_library)
    end function
    function c_monitor_event(monitor, text) result(answer) C_NAME("taskscope_monitor_event")
      IMPORTS
      integer(c_int32_t), value :: monitor
      character(kind=c_char), intent(in) :: text(*)
      integer(c_int) :: answer
      OTHERWISE(no_library)
    end function
    function c_monitor_start(monitor) result(answer) C_NAME("taskscope_monitor_start")
      IMPORTS
      integer(c_int32_t), value :: monitor
      integer(c_int) :: answer
      OTHERWISE(no_library)
    end function
    function c_monitor_stop(monitor) result(answer) C_NAME("taskscope_monitor_stop")
      IMPORTS
      integer(c_int32_t), value :: monitor
      integer(c_int) :: answer
      OTHERWISE(no_library)
    end function
    function c_monitor_close(monitor) result(answer) C_NAME("taskscope_monitor_close")
      IMPORTS
      integer(c_int32_t), value :: monitor
      integer(c_int) :: answer
      OTHERWISE(no_library)
    end function
#ifndef TASKSCOPE_DISABLE
  end interface
contains
#endif

  integer(c_int32_t) function taskscope_intern(text)
    character(*), intent(in) :: text
    taskscope_intern = c_intern(trim(text)//c_null_char)
  end function

  integer(c_int32_t) function taskscope_monitor_named(name)
    character(*), intent(in) :: name
    taskscope_monitor_named = c_monitor_named(trim(name)//c_null_char)
  end function

  integer(c_int) function taskscope_monitor_event(monitor, event) result(place)
    integer(c_int32_t), intent(in) :: monitor
    character(*), intent(in) :: event
    place = c_monitor_event(monitor, trim(event)//c_null_char)
    if (place >= 0) place = place + 1
  end function

  subroutine taskscope_monitor_open(monitor, events, status)
    integer(c_int32_t), intent(in) :: monitor
    character(*), intent(in), optional :: events
    integer(c_int), intent(out), optional :: status
    if (present(events)) then
      call report(c_monitor_open(monitor, trim(events)//c_null_char), status)
    else
      call report(c_monitor_open(monitor), status)
    end if
  end subroutine

  subroutine taskscope_monitor_start(monitor, status)
    integer(c_int32_t), intent(in) :: monitor
    integer(c_int), intent(out), optional :: status
    call report(c_monitor_start(monitor), status)
  end subroutine

  subroutine taskscope_monitor_stop(monitor, status)
    integer(c_int32_t), intent(in) :: monitor
    integer(c_int), intent(out), optional :: status
    call report(c_monitor_stop(monitor), status)
  end subroutine

  subroutine taskscope_monitor_close(monitor, status)
    integer(c_int32_t), intent(in) :: monitor
    integer(c_int), intent(out), optional :: status
    call report(c_monitor_close(monitor), status)
  end subroutine

  subroutine report(outcome, status)
    integer(c_int), intent(in) :: outcome
    integer(c_int), intent(out), optional :: status
    if (present(status)) status = outcome
  end subroutine
end module
