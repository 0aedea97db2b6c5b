! Regions in Fortran:
!     gfortran include/profileinsight/measure.f90 regions.f90 -lprofileinsight-measure
program regions
    use profileinsight
    implicit none
    character(len=32) :: name = "relax"
    real(8) :: field(1000) = 1
    integer(pi_handle) :: output
    integer :: step
    logical :: ok

    call pi_setting_set("MAX_DEPTH", "16")
    call pi_components_select("cpu,cycles", ok)
    if (.not. ok) print "(a)", "cycles cannot be counted here"
    call pi_counter_describe("cells", "", "Cells updated")

    output = pi_region_start("output")
    do step = 1, 3
        call pi_step_mark()
        call pi_region_begin(name, components="peak_memory_growth")
        field = field / 2
        call pi_counter_add("cells", size(field))
        call pi_region_end("relax")
    end do
    call pi_step_mark()
    call pi_region_stop(output)

    call pi_measure_pause()
    call pi_region_begin("not recorded")
    call pi_region_end("not recorded")
    call pi_measure_resume()
    print "(a, f0.1)", "total ", sum(field)
end program
