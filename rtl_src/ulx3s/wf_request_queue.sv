// Holds image bytes back from the core until their frame has proved sound.
module wf_request_queue (
    input logic clk,
    input logic rst_n,

    input  logic [7:0] in_data,
    input  logic       in_valid,
    input  logic       settle,    // the frame has ended:
    input  logic       keep,      // all of it but its checksum stays, or none
    output logic       overflow,  // the frame did not fit
    output logic       room,      // for a frame of 2,048 bytes

    output logic [7:0] out_data,
    output logic       out_valid,
    input  logic       out_ready
);
  logic [7:0] memory[4096];
  logic [7:0] fetched;
  logic [11:0] written, kept, read;
  logic full, fetching;

  wire [11:0] held = kept - read;
  wire [11:0] without_checksum = written - 12'd4;
  wire fetch = held != '0 && !fetching && !out_valid;

  always_ff @(posedge clk) begin
    full <= written + 1'b1 == read;
    room <= !held[11];
    if (in_valid && !full) begin
      memory[written] <= in_data;
      written <= written + 1'b1;
    end
    if (in_valid && full) overflow <= 1'b1;
    if (settle) begin
      written <= keep ? without_checksum : kept;
      if (keep) kept <= without_checksum;
      overflow <= 1'b0;
    end

    // A byte in three cycles is still far ahead of the UART.
    fetched <= memory[read];
    fetching <= fetch;
    if (out_ready) out_valid <= 1'b0;
    if (fetching) begin
      out_data <= fetched;
      out_valid <= 1'b1;
      read <= read + 1'b1;
    end

    if (!rst_n) begin
      written <= '0;
      kept <= '0;
      read <= '0;
      overflow <= 1'b0;
      fetching <= 1'b0;
      out_valid <= 1'b0;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && out_valid && !out_ready)) begin
      output_is_held: assert (out_valid && $stable(out_data))
        else $error("out_valid and out_data must be held until out_ready.");
    end
    if (in_valid) begin
      bytes_are_spaced: assert (!$past(in_valid))
        else $error("in_valid must not be high in two cycles running, since full is a cycle late.");
    end
    if (settle && keep) begin
      kept_frame_is_whole: assert (!overflow)
        else $error("A frame that did not fit must not be kept.");
    end
  end
`endif
endmodule
