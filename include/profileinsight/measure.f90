! The toolkit for Fortran 2003 and later. Each compiler has its own format of module, so compile
! this file with the program, and link -lprofileinsight-measure.
!
!     use profileinsight
!     call pi_region_begin("solve")
!     call pi_region_end("solve")
!
! Names lose their trailing blanks. measure.h tells what each procedure does.
module profileinsight
    use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_double, c_float, c_int, &
                                           c_int32_t, c_int64_t, c_null_char, c_ptr
    implicit none
    private

    public :: pi_region_begin, pi_region_end, pi_region_start, pi_region_stop, pi_step_mark
    public :: pi_counter_add, pi_counter_describe, pi_measure_pause, pi_measure_resume
    public :: pi_measure_snapshot, pi_measure_finish, pi_measure_set_rank
    public :: pi_components_select, pi_components_push, pi_components_pop, pi_setting_set

    ! The kind of the integer that pi_region_start returns.
    integer, parameter, public :: pi_handle = c_int64_t

    interface pi_counter_add
        module procedure add_real64, add_real32, add_int64, add_int32
    end interface

    interface
        subroutine pi_step_mark() bind(c, name="pi_step_mark")
        end subroutine
        subroutine pi_measure_pause() bind(c, name="pi_measure_pause")
        end subroutine
        subroutine pi_measure_resume() bind(c, name="pi_measure_resume")
        end subroutine
        subroutine pi_measure_finish() bind(c, name="pi_measure_finish")
        end subroutine
        subroutine pi_components_pop() bind(c, name="pi_components_pop")
        end subroutine
        subroutine pi_region_stop(handle) bind(c, name="pi_region_stop")
            import
            integer(c_int64_t), value :: handle
        end subroutine
        subroutine pi_measure_set_rank(rank, rank_count) bind(c, name="pi_measure_set_rank")
            import
            integer(c_int), value :: rank, rank_count
        end subroutine
        subroutine c_begin(name) bind(c, name="pi_region_begin")
            import
            character(kind=c_char), intent(in) :: name(*)
        end subroutine
        subroutine c_begin_with(name, components) bind(c, name="pi_region_begin_with")
            import
            character(kind=c_char), intent(in) :: name(*), components(*)
        end subroutine
        subroutine c_end(name) bind(c, name="pi_region_end")
            import
            character(kind=c_char), intent(in) :: name(*)
        end subroutine
        function c_start_with(name, components) bind(c, name="pi_region_start_with")
            import
            character(kind=c_char), intent(in) :: name(*), components(*)
            integer(c_int64_t) :: c_start_with
        end function
        function c_start(name) bind(c, name="pi_region_start")
            import
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int64_t) :: c_start
        end function
        subroutine c_add(name, amount) bind(c, name="pi_counter_add")
            import
            character(kind=c_char), intent(in) :: name(*)
            real(c_double), value :: amount
        end subroutine
        subroutine c_describe(name, unit, description) bind(c, name="pi_counter_describe")
            import
            character(kind=c_char), intent(in) :: name(*), unit(*), description(*)
        end subroutine
        function c_snapshot() bind(c, name="pi_measure_snapshot")
            import
            type(c_ptr) :: c_snapshot
        end function
        function c_select(components) bind(c, name="pi_components_select")
            import
            character(kind=c_char), intent(in) :: components(*)
            type(c_ptr) :: c_select
        end function
        function c_push(components) bind(c, name="pi_components_push")
            import
            character(kind=c_char), intent(in) :: components(*)
            type(c_ptr) :: c_push
        end function
        function c_set(name, setting) bind(c, name="pi_setting_set")
            import
            character(kind=c_char), intent(in) :: name(*), setting(*)
            type(c_ptr) :: c_set
        end function
        function c_message(error) bind(c, name="pi_error_message")
            import
            type(c_ptr), value :: error
            type(c_ptr) :: c_message
        end function
        subroutine c_warn(message) bind(c, name="pi_measure_warn")
            import
            type(c_ptr), value :: message
        end subroutine
        subroutine c_destroy(error) bind(c, name="pi_error_destroy")
            import
            type(c_ptr), value :: error
        end subroutine
    end interface

contains

    pure function c_text(text)
        character(*), intent(in) :: text
        character(len=len_trim(text) + 1, kind=c_char) :: c_text
        c_text = text
        c_text(len(c_text):) = c_null_char
    end function

    ! An error is a warning, unless the caller has asked whether all went well.
    subroutine settle(error, ok)
        type(c_ptr), intent(in) :: error
        logical, intent(out), optional :: ok
        if (present(ok)) then
            ok = .not. c_associated(error)
        else if (c_associated(error)) then
            call c_warn(c_message(error))
        end if
        call c_destroy(error)
    end subroutine

    subroutine pi_region_begin(name, components)
        character(*), intent(in) :: name
        character(*), intent(in), optional :: components
        if (present(components)) then
            call c_begin_with(c_text(name), c_text(components))
        else
            call c_begin(c_text(name))
        end if
    end subroutine

    subroutine pi_region_end(name)
        character(*), intent(in) :: name
        call c_end(c_text(name))
    end subroutine

    function pi_region_start(name, components) result(handle)
        character(*), intent(in) :: name
        character(*), intent(in), optional :: components
        integer(pi_handle) :: handle
        if (present(components)) then
            handle = c_start_with(c_text(name), c_text(components))
        else
            handle = c_start(c_text(name))
        end if
    end function

    subroutine add_real64(name, amount)
        character(*), intent(in) :: name
        real(c_double), intent(in) :: amount
        call c_add(c_text(name), real(amount, c_double))
    end subroutine

    subroutine add_real32(name, amount)
        character(*), intent(in) :: name
        real(c_float), intent(in) :: amount
        call c_add(c_text(name), real(amount, c_double))
    end subroutine

    subroutine add_int64(name, amount)
        character(*), intent(in) :: name
        integer(c_int64_t), intent(in) :: amount
        call c_add(c_text(name), real(amount, c_double))
    end subroutine

    subroutine add_int32(name, amount)
        character(*), intent(in) :: name
        integer(c_int32_t), intent(in) :: amount
        call c_add(c_text(name), real(amount, c_double))
    end subroutine

    subroutine pi_counter_describe(name, unit, description)
        character(*), intent(in) :: name, unit, description
        call c_describe(c_text(name), c_text(unit), c_text(description))
    end subroutine

    subroutine pi_measure_snapshot(ok)
        logical, intent(out), optional :: ok
        call settle(c_snapshot(), ok)
    end subroutine

    subroutine pi_components_select(components, ok)
        character(*), intent(in) :: components
        logical, intent(out), optional :: ok
        call settle(c_select(c_text(components)), ok)
    end subroutine

    subroutine pi_components_push(components, ok)
        character(*), intent(in) :: components
        logical, intent(out), optional :: ok
        call settle(c_push(c_text(components)), ok)
    end subroutine

    subroutine pi_setting_set(name, setting, ok)
        character(*), intent(in) :: name, setting
        logical, intent(out), optional :: ok
        call settle(c_set(c_text(name), c_text(setting)), ok)
    end subroutine

end module
